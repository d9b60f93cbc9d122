# Tasks that share an image each bring their own commit.
if [ -f task-repository.tar.gz ]; then tar -xmzf task-repository.tar.gz && rm task-repository.tar.gz; fi
