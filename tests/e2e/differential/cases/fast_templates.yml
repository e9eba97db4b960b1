# quick: yes
# ours: --forks 1
- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {early: "{{ 1000000000 | random }}"}
    - note: {say: draw, facts: {late: "{{ 1000000000 | random }}"}}
    - set_fact: {text: '{{ "a\tb" }} {{ number }}'}
      when: '"a\tb" | length == 3'
    - note: {say: text, value: "{{ text }} {{ lookup('template', 'overrides.j2') }}"}
    - note:
        say: done
        value: >-
          {{ ansible_play_hosts | map('extract', hostvars, 'early') | unique | length }}
          {{ ansible_play_hosts | map('extract', hostvars, 'late') | unique | length }}
