- hosts: db
  gather_facts: false
  tasks:
    - note: {say: migrate, fail_on: [n5], unreachable_on: [n6]}
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: done}
