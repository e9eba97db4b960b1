- hosts: localhost
  gather_facts: false
  tasks:
    - note: {say: never}
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: done}
