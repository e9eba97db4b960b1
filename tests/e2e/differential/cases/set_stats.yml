- hosts: all
  gather_facts: false
  tasks:
    - set_stats: {data: {total: "{{ [number] | length }}", count: 1}}
      run_once: true
    - set_stats: {data: {hosts: 1}}
    - set_stats: {data: {mine: "{{ inventory_hostname }}"}, per_host: true}
