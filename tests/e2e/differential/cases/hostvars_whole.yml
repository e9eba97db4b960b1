- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {colour: "c{{ number }}"}
    - note:
        say: read
        value: "{{ hostvars.values() | selectattr('colour', 'defined') | map(attribute='colour') | sort }}"
