# mitogen: it ignores ansible_async_dir, also under one ansible-playbook
- hosts: n1:n6
  gather_facts: false
  tasks:
    - copy: {content: "{{ number }}\n", dest: "{{ out }}/{{ inventory_hostname }}"}
      loop: [changes, does not]
      register: copied
    - command: {cmd: cat, stdin: "in {{ number }}"}
      register: echoed
    - command: "echo {{ number }}"
      async: 30
      poll: 1
      register: later
    - note:
        say: read
        value: "{{ [copied.results | map(attribute='changed') | list, echoed.stdout, later.stdout] }}"
