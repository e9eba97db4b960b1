- name: a role's variables
  debug: {msg: "{{ layer }} {{ colour }} {{ turn }} {{ role_name }}"}
