- hosts: all
  gather_facts: false
  tasks:
    - note: {say: gather, facts: {address: "10.0.0.{{ number }}"}}
    - note: {say: read, value: "{{ lookup('template', 'hosts.j2') }}"}
    - meta: clear_facts
    - note: {say: read again, value: "{{ hostvars.n6.ansible_facts.address | default('gone') }}"}
