- hosts: all
  gather_facts: false
  strategy: free
  serial: 4
  tasks:
    - note: {say: first}
    - note: {say: done}
