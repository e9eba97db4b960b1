- hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - note: {say: gather, facts: {address: "10.0.0.{{ number }}"}}
    - note: {say: read, value: "{{ lookup('template', 'hosts.j2') }}"}
