// The playground shows this page in a frame, and sets `host` on that frame before it loads. Otherwise there is none.
//   name          tells one scenario from another, so that each keeps its own view
//   connect       takes the place of the WebSocket: see `openSocket` in rpc.js
//   theme         "light" or "dark", to start with
//   showTheme     is told the theme whenever it changes
// A host lists the mistakes in the files itself.

export const host = window.frameElement?.host;
