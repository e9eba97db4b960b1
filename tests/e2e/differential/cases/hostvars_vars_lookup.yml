- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {colour: "c{{ number }}"}
    - note: {say: read, value: "{{ lookup('vars', 'host' ~ 'vars').n6.colour | default('missing') }}"}
