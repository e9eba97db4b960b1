- name: Reload the kernel settings
  command: /bin/true
