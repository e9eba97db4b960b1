# quick: yes
- hosts: n1:n2:n6
  gather_facts: false
  tasks:
    - double: {number: "{{ number }}"}
      register: doubled
    - shell: 'echo "$WORD {{ doubled.answer }}" > {{ out }}/{{ inventory_hostname }}'
      environment: {WORD: "from {{ inventory_hostname }}"}
