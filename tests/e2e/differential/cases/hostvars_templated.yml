# quick: yes
- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {colour: "red{{ number }}", size: "{{ number * 2 }}"}
    - note: {say: own, value: "{{ hostvars[inventory_hostname].label }}"}
    - note:
        say: other
        value: >-
          {% set other = hostvars.n6 %}{% set labels = other.labels -%}
          {{ other.size }} {{ labels | join(',') }} {{ hostvars.n1.label }}
