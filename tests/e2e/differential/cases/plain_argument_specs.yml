# quick: yes
- hosts: all
  gather_facts: false
  tasks:
    - include_role: {name: checked}
      vars: {size: "{{ number }}"}
    - note: {say: done}
