max_depth: 3
algorithm: Traditional
solution: Fast
state: {energy: 50}
goals: {energy: {target: 80, kind: GreaterThanOrEqualTo, weight: 1}}
actions: {rest: {duration: 5, deltas: {energy: 30}}}
