- hosts: n1:n6
  gather_facts: false
  tasks:
    - note: {say: first, fail_on: [n6]}
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: done}
