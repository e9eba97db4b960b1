# part: yes
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: gather, facts: {address: "from {{ inventory_hostname }}"}}
      delegate_to: "n{{ 7 - number }}"
      delegate_facts: true
    - note: {say: read, value: "{{ ansible_facts.address }}"}
