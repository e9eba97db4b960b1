- name: Export again
  command: /bin/true
