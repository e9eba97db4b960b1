- hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - note: {say: upgrade, fail_on: [n3, n4]}
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: done}
