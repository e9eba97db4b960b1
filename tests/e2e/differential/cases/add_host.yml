- hosts: all
  gather_facts: false
  tasks:
    - add_host: {name: "{{ item }}", groups: chosen, badge: "from {{ inventory_hostname }}"}
      loop: [n2, n6, newcomer]
    - note: {say: read, value: "{{ groups.chosen }} {{ hostvars.newcomer.badge }}"}
- hosts: chosen
  gather_facts: false
  tasks:
    - note: {say: chosen, value: "{{ badge }}"}
