# quick: yes
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: gather, facts: {address: "10.0.0.{{ number }}", rack: "r{{ number }}"}}
    - note: {say: alone, value: "{{ 'n1' | address_of }} {{ 'n6' | address_of }}"}
    - note:
        say: beside another fact
        value: "{{ hostvars.n6.ansible_facts.rack }} {{ 'n6' | site.net.fact_of('address') }}"
