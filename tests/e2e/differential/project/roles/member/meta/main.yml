dependencies:
  - {role: elect, office: chair}
