- name: Restart the scheduler
  command: /bin/true
