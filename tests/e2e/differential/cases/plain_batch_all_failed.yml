- hosts: all
  gather_facts: false
  tasks:
    - note: {say: first, fail_on: [n4, n5, n6]}
    - note: {say: done}
