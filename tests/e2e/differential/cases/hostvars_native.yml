# config: jinja2_native = true
- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {colour: "c{{ number }}"}
    - note: {say: read, value: "{{ item.colour }}"}
      loop: "{{ groups.db | map('extract', hostvars) | list }}"
      loop_control: {label: "{{ item.inventory_hostname }}"}
    - set_fact: {peer: "{{ hostvars.n6 }}"}
    - note: {say: kept, value: "{{ peer.colour }} {{ hostvars.n1.colour }}"}
    - debug: {var: hostvars}
      when: number == 1
      timeout: 60
