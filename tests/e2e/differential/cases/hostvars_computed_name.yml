- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {colour: "c{{ number }}"}
    - note: {say: key, value: "{{ hostvars.n6['col' ~ 'our'] }} {{ hostvars.n1['col' ~ 'our'] }}"}
