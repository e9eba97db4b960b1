- hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - note: {say: upgrade, fail_on: [n3], unreachable_on: [n6]}
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: done}
