# make BUG=LOST_CREDIT builds the messenger with one of the bugs in bugs.h.
BUG := NONE
OUT := messenger

.PHONY: build
build:
	$(CC) -g -Wall -Wextra -Werror -DBUG=$(BUG) -o '$(OUT)' messenger.c -lrdmacm -libverbs -pthread
