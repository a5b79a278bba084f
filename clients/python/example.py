"""Two guards walk to a noise, and the game plays their shout. Start `gumption serve`, then run this.

Usage: python example.py [PORT]
"""

import os
import sys

from gumption_client import connect

GUARD = """
kind: guard
body: {speed: 3}
senses: {hearing: {range: 1}}
brain:
  - check: noise_age < 1
  - {move_to: noise_pos, within: 1}
  - do: shout
  - emit: all_clear
"""

port = int(sys.argv[1]) if len(sys.argv) > 1 else 7733
with connect(port=port, token=os.environ.get("GUMPTION_TOKEN")) as server:
    world = f"example-{os.getpid()}"
    server.call("world.create", world=world, seed=1, tick_rate=30)
    server.call("world.load", world=world, definition={"text": GUARD, "format": "yaml"})
    server.call("world.external_action", world=world, key="shout")
    columns = {"pos": [[0, 0], [12, 3]]}
    server.call("entities.create", world=world, kind="guard", ids=["north", "south"], columns=columns)
    server.call("noise", world=world, pos=[5, 0], radius=20)

    finished = []
    for _ in range(90):
        frame = server.call(
            "frame", world=world, finish=finished, read=[{"kind": "guard", "columns": ["pos"]}]
        )
        guards = frame["read"][0]
        positions = dict(zip(guards["ids"], guards["columns"]["pos"], strict=True))
        finished = []
        for event in frame["events"]:
            if event["type"] == "action_started":
                x, y = positions[event["entity"]]
                print(f"tick {event['tick']}: {event['entity']} shouts at ({x:.1f}, {y:.1f})")
                finished.append({"run": event["run"], "status": "success"})
            elif event["type"] == "emitted":
                print(f"tick {event['tick']}: {event['entity']} reports {event['name']}")
    server.call("world.delete", world=world)
