kind: guard
fields: {ammo: 6}
brain:
  do: shoot
