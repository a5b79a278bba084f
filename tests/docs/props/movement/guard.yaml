fields: {route: {type: list, of: vec2}}
body: {speed: 60}
brain: {patrol: route}
