# quick: yes
# What is evaluated once for like hosts must differ wherever its inputs do.
- hosts: all
  gather_facts: false
  vars:
    odd: "{{ inventory_hostname[1] | int % 2 }}"
    table: {"0": even, "1": "{{ word }}"}
    word: odd
    one: "{{ 1 if odd | int else true }}"
  tasks:
    - note: {say: it, value: "{{ table[odd | string] }} {{ one }} {{ item }}"}
      loop: [1, true, "1", 1.0]
    - set_fact: {word: "set on {{ inventory_hostname }}"}
      when: inventory_hostname in ['n1', 'n5']
    - note: {say: it, value: "{{ table['1'] }} {{ last.changed | default('none') }} {{ vars.word }}"}
      loop: [a, a]
      register: last
      changed_when: odd | int == 1
      ignore_errors: "{{ odd | int == 1 }}"
    - note: {say: it, value: "{{ missing | default(omit) }}"}
      when: last is changed
      ignore_errors: true
    - name: "with {{ nothing }}"
      debug: {msg: "{{ word }}"}
