# quick: yes
- hosts: db
  gather_facts: false
  tasks:
    - note: {say: migrate}
- hosts: web
  gather_facts: false
  tasks:
    - note: {say: deploy, fail_on: [n2]}
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: done}
