fields: {can_see: false}
brain: {htn: {select: [{when: can_see, do: slam}, {do: patrol}]}}
