- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {mounts: [home], table: {rows: [1]}}
    - note:
        say: >-
          {% set _ = hostvars.n1.mounts.append(item) %}{% set _ = hostvars.n1.table.rows.append(item) %}
          {{ hostvars.n1.mounts }} {{ hostvars.n1.table }}
      loop: [a, b]
    - note: {say: "{{ hostvars.n1.mounts }} {{ hostvars.n1.table }}"}
