# args: -e width=5
- hosts: all
  gather_facts: false
  serial: "{{ width }}"
  order: reverse_inventory
  tasks:
    - note: {say: done}
