- hosts: db
  gather_facts: false
  serial: 1
  tasks:
    - note: {say: imported}
