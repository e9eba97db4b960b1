- name: a role that others need
  debug: {var: colour}
