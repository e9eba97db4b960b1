# What `cmake --install` installs, and the packages that `cpack` makes of it: a .deb from an ordinary
# build, and an RPM and a tarball from a self-contained one.
include(GNUInstallDirs)
set(shared ${CMAKE_INSTALL_DATADIR}/clushible)

install(TARGETS clushible)
foreach(section 1 5 7)
  file(GLOB pages man/*.${section})
  install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endforeach()
install(FILES etc/completions/clushible.bash RENAME clushible
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES etc/completions/_clushible DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES etc/clushible.toml DESTINATION ${shared})
install(FILES etc/clushible.service etc/clushible.timer DESTINATION lib/systemd/system)
# Not in /etc/cron.d: installing a package must not start converging a cluster.
install(FILES etc/clushible.cron DESTINATION ${shared})
install(DIRECTORY roles DESTINATION ${shared})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS
        PATTERN demo EXCLUDE)
file(GLOB readme README.md CHANGELOG.md)
install(FILES ${readme} DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(CLUSHIBLE_SELF_CONTAINED)
  set(CPACK_GENERATOR TGZ RPM)
  # The licences of what is inside the binary ask that they go with it.
  foreach(library libssh2-1-dev libssl-dev zlib1g-dev libyaml-cpp-dev libfmt-dev
                  libtomlplusplus-dev nlohmann-json3-dev libabsl-dev libdtl-dev)
    install(FILES /usr/share/doc/${library}/copyright OPTIONAL
            DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${library})
  endforeach()
else()
  set(CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_VENDOR "The clushible project")
set(CPACK_PACKAGE_CONTACT "The clushible project <root@localhost>"
    CACHE STRING "Who maintains the packages")
set(CPACK_PACKAGE_DESCRIPTION
    "clushible splits a ClusterShell node set into batches, has runner nodes run
ansible-playbook for them, and merges the results into one report.")
set(CPACK_PACKAGE_FILE_NAME clushible-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openssh-client)
# The controller needs Ansible only if it is a runner too.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ansible-core)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS git)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_GROUP System/Management)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_REQUIRES openssh-clients)
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none")
# These belong to other packages, and RPM refuses a second owner whose mode differs.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    lib/systemd lib/systemd/system share/man share/man/man1 share/man/man5 share/man/man7
    share/bash-completion share/bash-completion/completions share/zsh share/zsh/site-functions)
list(TRANSFORM CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION PREPEND /usr/)
include(CPack)
