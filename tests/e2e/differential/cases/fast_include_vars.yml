- hosts: all
  gather_facts: false
  tasks:
    - include_vars: "vars/parity_{{ number % 2 }}.yml"
    - include_vars: {file: vars/parity_0.yml, name: boxed}
    - include_vars: vars/missing.yml
      when: number == 4
    - note: {say: done, value: "{{ [parity, greeting, boxed] }}"}
