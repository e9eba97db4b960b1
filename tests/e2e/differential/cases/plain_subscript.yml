- hosts: web[0]:db[-1]
  gather_facts: false
  tasks:
    - note: {say: picked}
