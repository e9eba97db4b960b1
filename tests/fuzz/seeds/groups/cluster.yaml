roles: &r
  io: &i [n1, "n[2-3]"]
  010:
  all: "@io"
more:
  <<: [*r]
  x:
    - *i
