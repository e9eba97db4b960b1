- hosts: web
  gather_facts: false
  tasks:
    - note: {say: before}
- import_playbook: plays/imported.yml
- hosts: spare
  gather_facts: false
  tasks:
    - note: {say: never}
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: done}
