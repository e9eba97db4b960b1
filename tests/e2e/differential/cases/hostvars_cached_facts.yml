# config: fact_caching = jsonfile
# config: fact_caching_connection = facts
- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {colour: "c{{ number }}", cacheable: true}
      changed_when: true
      notify: colours
  handlers:
    - name: restart
      listen: colours
      include_tasks: tasks/restart.yml
- hosts: web
  gather_facts: false
  serial: 1
  tasks:
    - note: {say: read, value: "{{ peer_colours }} {{ hostvars.n4.ansible_facts.colour }}"}
