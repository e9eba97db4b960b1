- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {leader: "{{ inventory_hostname }}"}
      run_once: true
    - note: {say: gather, facts: {epoch: "{{ number }}"}}
      run_once: true
    - include_vars: "vars/parity_{{ number % 2 }}.yml"
      run_once: true
    - note: {say: read, value: "{{ leader }} {{ ansible_facts.epoch }} {{ parity }} {{ greeting }}"}
