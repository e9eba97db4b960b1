- hosts: db
  gather_facts: false
  tasks:
    - note: {say: wait}
    - set_fact: {colour: "c{{ number }}"}
- hosts: web
  gather_facts: false
  tasks:
    - note: {say: read, value: "{{ hostvars[groups.db | last].colour }}"}
