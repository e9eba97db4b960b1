# part: yes
# quick: yes
- hosts: all
  gather_facts: false
  tasks:
    - group_by: {key: "parity_{{ number % 2 }}", parents: [parities]}
    - note: {say: groups, value: "{{ groups.parity_0 | sort }} {{ groups.parities | sort }}"}
- hosts: parity_0
  gather_facts: false
  tasks:
    - note: {say: even, value: "{{ group_names }}"}
