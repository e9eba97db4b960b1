# quick: yes
- hosts: all
  gather_facts: false
  roles: [member]
