export function createPanel(root) {
  return { show({ agent }) { root.textContent = agent ? agent.kind : "Select an agent."; } };
}
