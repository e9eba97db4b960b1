- hosts: all
  gather_facts: false
  roles: [stumble, stumble]
  tasks:
    - note: {say: done}
