- name: Restart the network
  command: /bin/true
